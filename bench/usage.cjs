// Loaded into a measured process, to report its peak memory and its processor time on descriptor 3.
process.on("exit", () => {
  if (require("node:worker_threads").isMainThread)
    require("node:fs").writeSync(3, JSON.stringify(process.resourceUsage()));
});
