export function optimiseLater(): void {}
