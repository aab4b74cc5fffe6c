/** Findings, and the timeline of a failure. */
export const TIMELINE = `
.explained > * + * { margin-top: 0.625rem; }
.findings > li + li { margin-top: 0.625rem; }
.findings .badge { margin-right: 0.5rem; }
.cited { margin-top: 0.25rem; padding-left: 0.75rem; border-left: 2px solid var(--line); font-size: 0.75rem; }
.cited code, .timeline code { font-size: 0.75rem; }
.cited code { display: block; color: var(--muted); }
.timeline { margin-top: 0.5rem; font-size: 0.75rem; }
.timeline li {
  display: grid; grid-template-columns: 5.75rem 4.25rem minmax(0, 13rem) minmax(0, 1fr); gap: 0 0.625rem;
  padding: 0.125rem 0.5rem; border-left: 3px solid var(--tone, var(--line)); background: var(--tint, none);
}
.timeline time, .timeline small { color: var(--muted); font-variant-numeric: tabular-nums; }
.timeline small { text-align: right; white-space: nowrap; }
.timeline b { margin-right: 0.375rem; color: var(--tone); }
.timeline li.pause { display: block; padding-left: 1rem; border-left-style: dotted; color: var(--muted); }
@media (max-width: 48rem) {
  .timeline li { grid-template-columns: auto auto minmax(0, 1fr); }
  .timeline li > :last-child { grid-column: 1 / -1; }
}
`;
