/** The style that the charts need, for the page and the app. */
export const THEME = `
:root {
  color-scheme: light dark;
  --page: #fff; --card: #f3f5f8; --rule: #dde2e8; --ink: #1c2128; --soft: #57616c; --rest: #aab2bc; --link: #1f57b8;
  --agent: #3d6fd1; --human: #e6a532;
  --model: #93b3ee; --tools: #14919b; --subagents: #7b5cd6; --approval: #e0603a; --hooks: #5c7a99; --compaction: #27408b; --retries: #9a3b52; --unknown: #cdd3da;
  --project-1: #2f9467; --project-2: #d46ba3; --project-3: #a6763d; --project-4: #a9c245; --project-5: #753c78;
  --good: #17713f; --doubtful: #855a00; --bad: #b42318; --busy: #1f57b8; --quiet: #57616c;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #12161c; --card: #1b212a; --rule: #2f3742; --ink: #e4e8ee; --soft: #9ea9b5; --rest: #626c78; --link: #8db6ff;
    --agent: #5b8ff0; --human: #e9ae48;
    --model: #4a6aa8; --tools: #2fbcc6; --subagents: #a38bf0; --approval: #f07c58; --hooks: #8fa9c4; --compaction: #c3d2ff; --retries: #c95a74; --unknown: #454e59;
    --project-1: #3fb07e; --project-2: #e083b6; --project-3: #b98a52; --project-4: #c0d665; --project-5: #96589a;
    --good: #5fd08f; --doubtful: #e9bd5c; --bad: #f9948a; --busy: #8db6ff; --quiet: #9ea9b5;
  }
}
svg { display: block; max-width: 100%; height: auto; color: var(--soft); font: 12px system-ui, sans-serif; }
figure { margin: 0; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin: 0 0 6px; padding: 0; list-style: none; font-size: 13px; }
.swatch { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; }
`;
