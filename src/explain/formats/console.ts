import { type Format, stamp } from './format.js';

const TIME = /^(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d{1,9})?)(Z|[+-]\d\d:?\d\d)?\s/;

/** A line that begins with its date, as zap's console and Go's own logger write it. */
export const consoleLine: Format = (line) => {
  const [prefix, year, month, day, clock, zone = 'Z'] = TIME.exec(line) ?? [];
  return prefix ? stamp(Date.parse(`${year}-${month}-${day}T${clock}${zone}`), prefix.length) : null;
};
