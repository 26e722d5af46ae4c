/** The `Wording` that use cases get from `host.loadWording()`. The build also makes it a file of its own, for the hook. */

export { describeNotice, describeRunWarning } from "./notices.js";
export { describeAdvice, describeAuditProblem, describeSideWarning } from "./reports.js";
export { describeStall } from "./stalls.js";
