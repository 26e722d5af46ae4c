export const NEEDS_TOKEN = "This needs nem's token. Open the address that `nem serve` printed.";
