import type { Content } from "./markup.js";
import { type Html, html } from "./markup.js";

export function section(title: string, caption: string, ...content: readonly Content[]): Html {
  return html`<section><h2>${title}</h2><p>${caption}</p>${content}</section>\n`;
}

export function table(head: readonly string[], rows: readonly (readonly string[])[]): Html {
  const cells = rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return html`<div class="scroll"><table><tr>${head.map((cell) => html`<th>${cell}</th>`)}</tr>${cells}</table></div>`;
}

export function legend(entries: readonly (readonly [name: string, colour: string])[]): Html {
  return html`<ul class="legend">${entries.map(([name, colour]) => html`<li><i class="swatch" style="background:${colour}"></i>${name}</li>`)}</ul>`;
}

export function pair(...both: readonly Content[]): Html {
  return html`<div class="pair">${both}</div>`;
}
