export type Tone = "good" | "doubtful" | "bad" | "busy" | "quiet";

/** Some words, and how they are meant. */
export type Toned = { readonly text: string; readonly tone?: Tone };
