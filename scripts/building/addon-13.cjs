// Stands in for better-sqlite3's `binding.js`, which finds the binary from its own place and so cannot be bundled.
const { dirname, join } = require("node:path");

exports.getBinding = () => {
  const folder = dirname(require.resolve("better-sqlite3-13/package.json"));
  return require(join(folder, "lib", "binding.js")).getBinding();
};
