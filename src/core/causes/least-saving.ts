/** Advice must save this much, and this share of the agent's time. */
export const LEAST_SAVING = { seconds: 300, share: 0.01 };
