export const PHONE = `
@media (max-width: 56rem) {
  h1 { font-size: 1.25rem; }
  main { padding-top: 1.25rem; }
  .masthead { gap: 0 1rem; justify-content: space-between; }
  .masthead nav { flex: 1 1 19rem; flex-wrap: wrap; justify-content: space-between; gap: 0 0.375rem; max-width: 30rem; font-size: 0.8125rem; }
  .masthead nav a { padding: 0.625rem 0 0.5rem; }
  search { flex-basis: 100%; max-width: none; }
  .brand { padding-bottom: 0.5rem; }
  /* Below 16px, iOS zooms in on a field that gets the focus. */
  search input, textarea, .filters input, .filters select { font-size: 1rem; }
  .release { padding: 1rem; }
  .release h1 { font-size: 1.375rem; }
  .field { flex: 1 1 8rem; }
  .tiles { grid-template-columns: repeat(3, 1fr); gap: 0.5rem; font-size: 0.75rem; }
  .tiles a { padding: 0.5rem 0.625rem; }
  .facts, .routes li { grid-template-columns: minmax(0, 1fr); gap: 0; }
  .facts dd, .routes li { margin-bottom: 0.5rem; }

  .flakes > li { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0.5rem 0.25rem; padding: 0.75rem; }
  .flakes .what { width: 100%; }
  .under { flex-wrap: wrap; gap: 0.25rem 0.5rem; margin-top: 0.25rem; }
  .under code { flex-basis: 14rem; }
  .figures .value { font-size: 1.0625rem; }
  pre { padding: 0.625rem; font-size: 0.75rem; }
  .figure { font-size: 0.8125rem; }
  .figure > small { font-size: 0.6875rem; }
  .status { min-width: 5.5rem; }

  .grid li { grid-template-columns: minmax(0, 1fr) auto; gap: 0.125rem 0.5rem; padding: 0.375rem 0; }
  .grid .strip { grid-area: 2 / 1 / 3 / 3; }
  .strip { --cell: 7px; }
  .legend { justify-content: start; }

  table, tbody { display: block; }
  thead { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  tbody tr { display: flex; flex-wrap: wrap; align-items: center; gap: 0.25rem 0.875rem; padding: 0.625rem 0.75rem; }
  tbody tr + tr { border-top: 1px solid var(--line); }
  td, td:first-child, td:last-child { max-width: 100%; padding: 0; border: 0; }
  td:empty { display: none; }
  td.wide { width: 100%; }
  td.number::before { content: attr(data-heading) " "; color: var(--muted); }
}
`;
