// The page's scripts share one scope, so it is tsc that finds undefined names.
const { createRequire } = require("node:module");

const tool = createRequire(`${__dirname}/build/tools/`);

module.exports = [
  tool("@eslint/js").configs.recommended,
  {
    languageOptions: { sourceType: "script" },
    rules: {
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      eqeqeq: "error",
      "no-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: "Text stays text." })),
      ],
    },
  },
];
