import { hashKey } from "../core/hash.js";
import { loadModel, type Model } from "./network.js";
import weights from "./weights.json" with { type: "json" };

export const SHIPPED_MODEL: Model = loadModel(weights);

/** Training anew changes it, and with it every saved state is out of date. */
export const MODEL_VERSION = hashKey(weights.second);
