import { styleText } from 'node:util';

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan';

const DEFAULT_WIDTH = 100;
const MAX_WIDTH = 120;

/** Control characters other than tab and newline, and the marks that reorder text. */
const ACTIVE_CHARACTERS = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a log or a user, made unable to move the cursor, retitle the window or hide itself. */
export function inert(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(ACTIVE_CHARACTERS, '\ufffd');
}

/** Styles text on a terminal that wants colour. Call it last: `inert`, `wrap` and `columns` take plain text. */
export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

export function terminalWidth(): number {
  return Math.min(process.stdout.columns || DEFAULT_WIDTH, MAX_WIDTH);
}

export function indent(text: string, spaces: number): string {
  return text.replace(/^(?=.)/gm, ' '.repeat(spaces));
}

/** Inert text, broken between words. A word longer than the width, such as a URL, stays whole. */
export function wrap(text: string, width = terminalWidth()): string {
  const lines: string[] = [];
  for (const paragraph of inert(text).split('\n')) {
    const [first = '', ...words] = paragraph.split(' ');
    let line = first;
    for (const word of words) {
      if (line.length + word.length < width || line.trim() === '') line += ` ${word}`;
      else {
        lines.push(line);
        line = word;
      }
    }
    lines.push(line);
  }
  return lines.join('\n');
}

/** One line a row, with inert cells aligned on the left. */
export function columns(rows: readonly (readonly string[])[]): string {
  const cells = rows.map((row) => row.map((cell) => inert(cell).replace(/[\t\n]/g, ' ')));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const align = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return cells.map((row) => align(row).trimEnd()).join('\n');
}
