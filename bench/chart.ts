const BARS = {
  "herd: tickwell on sqlite": "Tickwell, SQLite",
  "herd: tickwell on postgres": "Tickwell, PostgreSQL",
  "herd: bullmq": "BullMQ",
  "herd: pg-boss": "pg-boss",
  "herd: graphile-worker": "Graphile Worker",
};

/** An SVG of the headline: p99 lateness in a herd, on a linear scale. */
export function herdChart(medians: Map<string, Record<string, number>>): string {
  const bars = Object.entries(BARS).map(([name, label]) => ({ label, ms: Math.round(medians.get(name)?.p99_ms ?? 0) }));
  const longest = Math.max(...bars.map(({ ms }) => ms));
  const rows = bars.map(({ label, ms }, index) => {
    const [y, width] = [56 + index * 32, Math.max(2, Math.round((ms / longest) * 440))];
    return `<text x="166" y="${y + 15}" text-anchor="end">${label}</text>
<rect x="178" y="${y}" width="${width}" height="20" rx="2" fill="${label.startsWith("Tickwell") ? "#3b5bdb" : "#adb5bd"}"/>
<text x="${186 + width}" y="${y + 15}">${ms.toLocaleString("en")} ms</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 228" width="720" font-family="system-ui, sans-serif" font-size="14" fill="#212529">
<rect width="720" height="228" rx="6" fill="#fff"/>
<text x="20" y="32" font-weight="600">10,000 schedules due in the same second: p99 start lateness</text>
${rows.join("\n")}
</svg>
`;
}
