import js from "@eslint/js";
import globals from "globals";

// The modules that predate these checks. Each also says @ts-nocheck.
const unchecked = ["api", "changes", "charts", "dom", "editor", "form", "main", "try", "words"];

export default [
  { ignores: unchecked.map((name) => `assets/${name}.js`) },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: { "eqeqeq": "error", "prefer-const": "error", "no-var": "error", "no-implied-eval": "error" },
  },
];
