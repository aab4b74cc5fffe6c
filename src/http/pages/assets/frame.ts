/** Colours, type, forms and what every page has around its content. */
export const FRAME = `
:root {
  color-scheme: light dark;
  --page: #f7f7f5; --card: #fff; --sunk: #f3f3f0; --line: #e2e2dd; --edge: #8b8b85;
  --text: #1d1f23; --muted: #5d626b; --link: #1a56b0; --brand: #b4530a;
  --bad: #b3261e; --bad-tint: #fdecea; --bad-bar: #d9473d;
  --warn: #855000; --warn-tint: #fdf1d8; --warn-bar: #cf8500;
  --good: #1b6b3a; --good-tint: #e4f4e9; --good-bar: #86c39b;
  --sans: -apple-system, BlinkMacSystemFont, "Segoe UI", Inter, Roboto, "Noto Sans", "Liberation Sans", sans-serif;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
  --gutter: max(1rem, (100% - 72rem) / 2);
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #121417; --card: #1a1d22; --sunk: #23272d; --line: #2e333b; --edge: #6f7682;
    --text: #e6e8eb; --muted: #a0a7b2; --link: #8ab8ff; --brand: #f0a050;
    --bad: #ff9d94; --bad-tint: #3d1f1e; --bad-bar: #ee6a5f;
    --warn: #f2c265; --warn-tint: #382c12; --warn-bar: #dda032;
    --good: #82d6a0; --good-tint: #16301f; --good-bar: #3b7552;
  }
}
.bad { --tone: var(--bad); --tint: var(--bad-tint); }
.warn { --tone: var(--warn); --tint: var(--warn-tint); }
.good { --tone: var(--good); --tint: var(--good-tint); }
.plain { --tone: var(--muted); --tint: var(--sunk); }

*, ::before { box-sizing: border-box; }
body, h1, h2, h3, p, ul, ol, dl, dd, pre { margin: 0; padding: 0; }
ul, ol { list-style: none; }
body {
  background: var(--page); color: var(--text); font: 0.875rem/1.5 var(--sans);
  overflow-wrap: anywhere; -webkit-text-size-adjust: 100%;
}
h1 { font-size: 1.5rem; line-height: 1.25; font-weight: 650; letter-spacing: -0.015em; }
h2 { font-size: 1rem; font-weight: 650; }
h3 { font-size: 0.875rem; font-weight: 600; }
b, strong { font-weight: 600; }
small { font-size: 0.75rem; }
time { white-space: nowrap; }
code, pre, textarea { font-family: var(--mono); font-size: 0.8125rem; }
pre { padding: 0.75rem 1rem; border-radius: 6px; background: var(--sunk); white-space: pre-wrap; tab-size: 4; }
a {
  color: var(--link); text-underline-offset: 0.18em;
  text-decoration-color: color-mix(in srgb, currentColor 35%, transparent);
}
a:hover { text-decoration-color: currentColor; }
:focus-visible { outline: 2px solid var(--link); outline-offset: 2px; }
summary { width: fit-content; color: var(--muted); cursor: pointer; }
details[open] > summary { margin-bottom: 0.5rem; }
.muted { color: var(--muted); }
.lead { max-width: 48rem; font-size: 1rem; }
.unseen, .skip:not(:focus) {
  position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap;
}
.skip:focus { position: absolute; top: 0.5rem; left: 0.5rem; padding: 0.5rem 1rem; background: var(--card); }

input, select, textarea, button, .button {
  min-width: 0; min-height: 2.125rem; padding: 0.3125rem 0.625rem; border: 1px solid var(--edge); border-radius: 6px;
  background: var(--card); color: inherit;
}
input, select, button { font: inherit; }
textarea { display: block; width: 100%; resize: vertical; }
::placeholder { color: var(--muted); }
button, .button {
  display: inline-block; flex: none; padding-inline: 0.875rem; border-color: var(--line); background: var(--sunk);
  font-weight: 550; text-decoration: none; cursor: pointer;
}
button:hover, .button:hover { border-color: var(--edge); }

.masthead {
  display: flex; flex-wrap: wrap; align-items: center; gap: 0 2rem; padding: 0 var(--gutter);
  border-bottom: 1px solid var(--line); background: var(--card);
}
.masthead a { color: inherit; text-decoration: none; }
.brand { display: flex; align-items: center; gap: 0.5rem; padding: 0.75rem 0; font-size: 1rem; font-weight: 650; }
.masthead nav { display: flex; gap: 1.25rem; }
.masthead nav a { padding: 1rem 0 0.875rem; border-bottom: 2px solid transparent; color: var(--muted); font-weight: 500; }
.masthead nav a:hover, .masthead nav [aria-current] { color: var(--text); }
.masthead nav [aria-current] { border-color: var(--brand); }
search { display: block; flex: 1 1 16rem; max-width: 28rem; margin-left: auto; padding: 0.5rem 0; }
search form { display: flex; gap: 0.375rem; }
search input { flex: 1; }

main { padding: 1.75rem var(--gutter) 0; }
main:focus-visible { outline: none; }
main > * + *, section > * + *, .padded > * + * { margin-top: 0.875rem; }
main > section, main > .columns, main > .history { margin-top: 1.75rem; }
footer { display: flex; flex-wrap: wrap; gap: 0.25rem 1rem; padding: 2.5rem var(--gutter) 2rem; color: var(--muted); font-size: 0.75rem; }
.eyebrow, .meta { display: flex; flex-wrap: wrap; align-items: center; gap: 0.25rem 1rem; color: var(--muted); }
.eyebrow { gap: 0.25rem 0.625rem; margin-bottom: 0.375rem; }
.meta { margin-top: 0.375rem; }
section > header { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 0.75rem; }
section > header + * { margin-top: 0.5rem; }
section > header > p { color: var(--muted); font-size: 0.8125rem; }
section > header > a { margin-left: auto; font-size: 0.8125rem; }
.columns, .history { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1.75rem 0.875rem; }
.history section { display: flex; flex-direction: column; }
.history .card { display: grid; flex: 1; grid-template-columns: minmax(0, 1fr); align-content: space-between; }
.history .padded { align-content: center; }
@media (min-width: 70rem) {
  .columns { grid-template-columns: minmax(0, 7fr) minmax(0, 5fr); }
  .history:has(.grid) { grid-template-columns: minmax(0, 5fr) minmax(0, 7fr); }
}
`;
