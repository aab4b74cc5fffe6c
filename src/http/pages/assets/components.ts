export const COMPONENTS = `
.card, .answer, .figures, .tiles a, .empty { border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
.padded { padding: 1rem; }
.empty { padding: 1.25rem 1rem; color: var(--muted); }
.links { display: inline-flex; flex-wrap: wrap; align-items: center; gap: 0.25rem 0.875rem; }
a:has(.badge), td a:has(.badge) { text-decoration: none; }
.badge, .tag { display: inline-block; padding: 0 0.4375rem; border-radius: 4px; font-size: 0.75rem; font-weight: 550; }
.badge { flex: none; background: var(--tint); color: var(--tone); white-space: nowrap; }
a:hover > .badge { outline: 1px solid; }
.tag { margin-left: 0.5rem; box-shadow: inset 0 0 0 1px var(--line); color: var(--muted); }
.issue { font-weight: 600; text-decoration: none; white-space: nowrap; }
.issue:hover { text-decoration: underline; }
.issue small { font-weight: 400; }
.issue.closed { color: var(--muted); }

.answer { padding: 0.75rem 1rem; border-left: 4px solid var(--tone); }
.answer > * + * { margin-top: 0.25rem; }
.answer > pre, .answer > .links { margin-top: 0.625rem; }
.answer strong { font-size: 0.9375rem; }
.release { padding: 1.25rem 1.5rem; border-left-width: 8px; background: var(--tint); }
.release h1 { color: var(--tone); font-size: 1.75rem; }
.release ul { margin-top: 0.75rem; padding-left: 1.125rem; list-style: disc; font-size: 0.9375rem; }
.release li + li { margin-top: 0.25rem; }
.answers { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)); gap: 0.875rem; }

.figures { display: grid; grid-template-columns: repeat(auto-fit, minmax(8.5rem, 1fr)); gap: 0.875rem 1rem; padding: 0.875rem 1rem; }
.figures dt, .figures dd { color: var(--muted); font-size: 0.75rem; }
.figures .value, .tiles b { color: var(--text); font-size: 1.25rem; font-weight: 600; line-height: 1.4; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(8rem, 1fr)); gap: 0.625rem; }
.tiles a { display: grid; align-content: start; height: 100%; padding: 0.625rem 0.875rem; color: var(--muted); text-decoration: none; }
.tiles a[href]:hover { border-color: var(--edge); }
.tiles b { color: var(--tone); font-size: 1.5rem; line-height: 1.25; }
.tiles a:not([href]) { background: none; }
.facts { display: grid; grid-template-columns: 8.5rem minmax(0, 1fr); align-items: baseline; gap: 0.375rem 1rem; }
.facts:empty { display: none; }
.facts dt { color: var(--muted); }
.steps li { display: flex; align-items: baseline; gap: 0.75rem; }
.steps code { flex: none; color: var(--muted); }
.steps li:last-child span { font-weight: 600; }

.flakes > li {
  display: grid; grid-template-columns: minmax(0, 1fr) 6.125rem 7.75rem 7rem 10rem; align-items: center; gap: 1rem;
  padding: 0.5625rem 1rem;
}
.flakes > li + li, .rows > li + li { border-top: 1px solid var(--line); }
.rows > li { padding: 0.75rem 1rem; }
.rows > li > * + * { margin-top: 0.25rem; }
.name { color: inherit; font-weight: 550; text-decoration: none; }
.name:hover { color: var(--link); text-decoration: underline; }
.what code { display: block; color: var(--muted); font-size: 0.75rem; }
.under { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0.125rem 0.5rem; margin-top: 0.125rem; }
.under code { flex: 1 1 10rem; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.under .tag { flex: none; margin: 0; }
.note { font-size: 0.8125rem; }
.figure { display: grid; line-height: 1.4; text-align: right; white-space: nowrap; }
.status .issue { white-space: normal; }
.status .issue small { white-space: nowrap; }
.figure > small, .nil { color: var(--muted); }
.nil b { font-weight: 400; }

table { width: 100%; border-spacing: 0; }
th, td { padding: 0.4375rem 0.625rem; text-align: left; overflow-wrap: break-word; }
th:first-child, td:first-child { padding-left: 1rem; }
th:last-child, td:last-child { padding-right: 1rem; }
th { color: var(--muted); font-size: 0.75rem; font-weight: 500; }
td { border-top: 1px solid var(--line); overflow-wrap: anywhere; }
td a { text-decoration-color: transparent; }
td p a { text-decoration-color: color-mix(in srgb, currentColor 35%, transparent); }
.short { white-space: nowrap; }
.number { font-variant-numeric: tabular-nums; text-align: right; white-space: nowrap; }

.chart { display: block; overflow: visible; }
.chart .failed { fill: var(--bad-bar); }
.chart .passed { fill: var(--good-bar); }
.chart .total { fill: var(--good-bar); opacity: 0.45; }
.chart .idle { fill: var(--line); }
.chart text { fill: var(--muted); font-size: 0.6875rem; }
.chart .amount { fill: var(--text); font-weight: 600; }
.mark ~ g .amount { paint-order: stroke; stroke: var(--card); stroke-width: 4px; }
.mark line { stroke: var(--tone); stroke-width: 1.5; stroke-dasharray: 3 3; }
.chart .mark text { fill: var(--tone); font-size: 0.75rem; font-weight: 600; }

/* Outcomes differ in shape as well as in colour. */
.strip { position: relative; display: flex; flex-wrap: wrap; gap: 2px; }
.cell { display: inline-flex; align-items: center; width: var(--cell, 12px); height: 22px; }
.cell::before { content: ""; flex: 1; height: 100%; border-radius: 2px; forced-color-adjust: none; }
.cell.passed::before { height: 8px; background: var(--good-bar); }
.cell.failed::before { background: var(--bad-bar); }
.cell.flaked::before { border: 2px solid var(--warn-bar); background: var(--warn-tint); }
.cell.other::before { height: 14px; border: 1px solid var(--edge); }
.cell.fixed { box-sizing: content-box; margin-left: 2px; padding-left: 3px; border-left: 2px dashed var(--good); }
.legend .fixed { width: 0; }
a.cell:hover::before { outline: 2px solid var(--text); }
.grid { padding: 0.75rem 1rem; }
.history .grid { --cell: 7px; font-size: 0.8125rem; }
.grid li { display: grid; grid-template-columns: minmax(12rem, 1fr) minmax(0, auto) 4.6em; align-items: center; gap: 0.75rem; padding: 0.25rem 0; }
.grid li + li { border-top: 1px solid var(--sunk); }
.grid li > a { text-decoration-color: transparent; }
.tally { color: var(--muted); font-variant-numeric: tabular-nums; text-align: right; }
.legend { display: flex; flex-wrap: wrap; justify-content: end; gap: 0.25rem 1rem; margin-top: 0.5rem; color: var(--muted); font-size: 0.75rem; }
.legend > span { display: flex; align-items: center; gap: 0.375rem; }
.legend .cell { height: 16px; }

.filters { display: flex; flex-wrap: wrap; align-items: start; gap: 0.625rem; }
.field { display: grid; flex: 0 1 8.5rem; gap: 0.125rem; min-width: 0; color: var(--muted); font-size: 0.75rem; }
.field p { color: var(--tone, var(--warn)); font-weight: 550; }
.field.bad { flex-basis: 15rem; }
.field [aria-invalid] { border-color: var(--bad); box-shadow: 0 0 0 1px var(--bad); }
.filters button { margin-top: 1.25rem; }
.filters .repo { flex-basis: 15rem; }
.filters .long { flex: 1 1 12rem; }
.filters input, .filters select { width: 100%; height: 2.125rem; color: var(--text); font-size: 0.875rem; }
.applied { display: flex; flex-wrap: wrap; align-items: center; gap: 0.375rem 0.5rem; font-size: 0.8125rem; }
.applied .links { margin-left: auto; }
.chip { padding: 0.1875rem 0.625rem; border: 1px solid var(--edge); border-radius: 1rem; background: var(--card); color: inherit; text-decoration: none; }
.chip::after { content: "×"; margin-left: 0.5rem; color: var(--muted); }
.chip:hover { border-color: var(--text); }
.pager { display: flex; flex-wrap: wrap; justify-content: end; gap: 0.5rem; }
.paste { display: grid; justify-items: start; gap: 0.5rem; }
.paste label { font-weight: 600; }
.command { user-select: all; }
.blocks { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.625rem; }
h3 small { margin-left: 0.375rem; font-weight: 400; }
.finding .badge { margin-right: 0.25rem; }
.finding code { margin: 0.25rem 0; }
.spread { display: flex; flex-wrap: wrap; align-items: baseline; justify-content: space-between; gap: 0.25rem 1rem; }
.rows > li > :is(.finding, pre, details + details), details > .facts { margin-top: 0.75rem; }
.reference section { margin-top: 2.5rem; }
.reference h2 { font-family: var(--mono); }
.reference table { table-layout: fixed; }
.reference th:not(.wide) { width: 25%; }
.reference td { vertical-align: baseline; }
.routes > li + li { margin-top: 0; }
.guide { max-width: 48rem; }
.routes li { display: grid; grid-template-columns: 22rem minmax(0, 1fr); gap: 0 1rem; padding: 0.125rem 0; }
`;
