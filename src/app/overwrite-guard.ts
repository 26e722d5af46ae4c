import { Failure } from "../platform/errors.js";
import { filesAt } from "../store/files.js";
import { storePath } from "../store/open.js";
import type { Host } from "./host.js";
import { withStore } from "./store.js";

export async function refuseToOverwriteHistory(host: Host, path: string): Promise<void> {
  const [imported] = await withStore(host, ({ db }) => filesAt(db, [path]));
  if (path.startsWith(storePath(host.dataFolder)) || (imported?.source && imported.source !== "table")) {
    throw new Failure(`${path} holds your history, and will not be overwritten. Choose another name.`);
  }
}
