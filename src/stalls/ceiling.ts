/** How long `claude -p` waits for background work after its last turn. 0 waits for as long as it takes. */
export const CEILING_VARIABLE = "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS";
