// Loaded into a measured process, to leave its peak memory and its processor time in its scratch home folder.
process.on("exit", () => {
  require("node:fs").writeFileSync(`${process.env.HOME}/usage.json`, JSON.stringify(process.resourceUsage()));
});
