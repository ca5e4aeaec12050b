import js from "@eslint/js";

// tree-sitter supplies its functions as globals, and tsc checks their use.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
