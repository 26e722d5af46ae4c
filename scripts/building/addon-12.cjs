// Stands in for the package `bindings`, which would look for the binary beside the bundle.
module.exports = () => require("better-sqlite3/build/Release/better_sqlite3.node");
