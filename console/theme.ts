import { type CSSVariablesResolver, createTheme, defaultVariantColorsResolver } from "@mantine/core";

const defaults = (defaultProps: object): { defaultProps: object } => ({ defaultProps });

export const theme = createTheme({
  fontFamily: "var(--sans)",
  fontFamilyMonospace: "var(--mono)",
  fontSizes: { xs: "12.5px", sm: "13px", md: "13px" },
  radius: { sm: "4px", md: "6px", lg: "10px" },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  primaryColor: "accent",
  primaryShade: 6,
  colors: {
    accent: [
      "#f0f1fd",
      "#dfe1fa",
      "#bfc3f3",
      "#a0a5ee",
      "#8389e6",
      "#666dd9",
      "#4f56c9",
      "#434ab6",
      "#383e9c",
      "#2d327f",
    ],
    dark: [
      "#e6e7ea",
      "#c3c5cb",
      "#989ba4",
      "#6e717a",
      "#2f3138",
      "#24262b",
      "#191a1e",
      "#111215",
      "#0d0e10",
      "#08090a",
    ],
  },
  variantColorResolver: (input) =>
    input.variant === "subtle"
      ? { background: "transparent", hover: "var(--hover)", color: "var(--muted)", border: "1px solid transparent" }
      : defaultVariantColorsResolver(input),
  components: {
    ActionIcon: defaults({ variant: "subtle", size: 28 }),
    Button: defaults({ size: "xs", fw: 500 }),
    Checkbox: defaults({ size: "xs", radius: "sm" }),
    InputWrapper: defaults({ inputWrapperOrder: ["label", "input", "error", "description"] }),
    Menu: defaults({ shadow: "md", withInitialFocusPlaceholder: false, returnFocus: true }),
    Switch: defaults({ size: "xs", withThumbIndicator: false }),
  },
});

// Mantine takes its colours from the same few tokens as everything else (styles/base.css).
const tokens = {
  "--mantine-color-body": "var(--page)",
  "--mantine-color-text": "var(--text)",
  "--mantine-color-dimmed": "var(--muted)",
  "--mantine-color-placeholder": "var(--muted)",
  "--mantine-color-error": "var(--bad)",
  "--mantine-color-default": "var(--raised)",
  "--mantine-color-default-color": "var(--text)",
  "--mantine-color-default-hover": "var(--hover)",
  "--mantine-color-default-border": "var(--edge)",
};

export const cssVariables: CSSVariablesResolver = () => ({ variables: {}, light: tokens, dark: tokens });
