/** Null for text that can be the id of no row, so that it is "not found" and never reaches SQL. */
export function readId(text: string, column: 'integer' | 'bigint'): number | null {
  const highest = column === 'integer' ? 2 ** 31 - 1 : Number.MAX_SAFE_INTEGER;
  return /^[1-9]\d*$/.test(text) && Number(text) <= highest ? Number(text) : null;
}
