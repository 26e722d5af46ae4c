/** Advice must save this much, and this share of the agent's time. Once or twice is an accident, and no habit. */
export const LEAST_SAVING = { seconds: 300, share: 0.01, times: 3 };
