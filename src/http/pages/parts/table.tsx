import type { Child } from 'hono/jsx';
import type { JSX } from 'hono/jsx/jsx-runtime';

export type Column<Row> = {
  heading: string;
  cell: (row: Row) => Child;
  /** A `short` cell never wraps. On a phone a row wraps: a `wide` cell takes a line of its own, and a `number` gets its heading beside it. */
  kind?: 'wide' | 'number' | 'short';
};

export function Table<Row>({ rows, columns }: { rows: Row[]; columns: Column<Row>[] }): JSX.Element {
  return (
    <table class="card">
      <thead>
        <tr>
          {columns.map(({ heading, kind }) => (
            <th scope="col" class={kind}>
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {columns.map(({ heading, cell, kind }) => (
              <td class={kind} data-heading={kind === 'number' ? heading : undefined}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
