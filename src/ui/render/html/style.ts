export const STYLE = `
* { box-sizing: border-box; print-color-adjust: exact }
body { margin: 0 auto; max-width: 960px; padding: 32px 20px 48px; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 28px; line-height: 1.2 }
h2 { margin: 0; font-size: 17px }
p { margin: 2px 0 10px; color: var(--soft) }
code, pre { font-size: 14px; white-space: pre-wrap }
section { margin-top: 36px; min-width: 0; break-inside: avoid }
footer { margin-top: 44px; padding-top: 12px; border-top: 1px solid var(--rule); font-size: 13px }
.pair { display: grid; grid-template-columns: 1fr 1fr; column-gap: 40px }
.figures { display: grid; grid-template-columns: repeat(6, 1fr); gap: 10px; margin: 20px 0 0 }
.figures div { padding: 10px 12px; border-radius: 8px; background: var(--card) }
dt { color: var(--soft); font-size: 13px }
dd { margin: 0; font-size: 22px; font-weight: 600; white-space: nowrap }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 5px 0 5px 12px; border-bottom: 1px solid var(--rule); text-align: right; overflow-wrap: normal }
th { color: var(--soft); font-size: 13px; font-weight: 400 }
td + td { white-space: nowrap }
th:first-child, td:first-child { padding-left: 0; text-align: left }
.scroll { overflow-x: auto }
.day { break-inside: avoid }
h3 { margin: 12px 0 0; font-size: 14px }
.meaning { color: var(--soft); font-size: 12px; font-weight: 400; white-space: normal }
.stall { padding: 8px 0; border-top: 1px solid var(--rule) }
.stall b { color: var(--bad) }
.stall p { margin: 0 }
svg { width: 100% }
.narrow { display: none }
@media screen and (max-width: 700px) {
  body { padding: 20px 16px }
  .pair { grid-template-columns: 1fr }
  .figures { grid-template-columns: repeat(3, 1fr); gap: 6px }
  .figures div { padding: 8px }
  dd { font-size: 18px }
  table { font-size: 14px }
  .meaning { font-size: 11px }
  .wide { display: none }
  .narrow { display: block }
}
@media print { body { padding: 0; font-size: 12px } dd { font-size: 16px } }
`;
