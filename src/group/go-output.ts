const ENTRY = /(?:^|\s)([\w.-]+\.go:\d+): ?/g;
/** klog, zap, logr and the standard logger, written through `t.Log` or straight to the output. */
const LOG_LINE =
  /^\s*(?:[IWEF]\d{4} \d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:|\{"(?:level|ts|time)"|"?(?:level|ts|time)"?=|(?:INFO|DEBUG|WARN)\b)/;
const COMPLAINT = /\b(?:fail\w*|error|unexpected\w*|expected|want\w*|timed out|timeout|mismatch)\b/i;
const VERDICT_LINE = /^\s*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:FAIL|PASS|SKIP):).*$/gm;

export type Testify = { error: string; messages: string };

/**
 * The entry of a Go test's output that failed it, without its `file.go:12:`. `t.Log` and `t.Error` look alike,
 * so this goes by the failure's location, then by wording. Text that has no entries is returned whole.
 */
export function failingEntry(output: string, location: string | null): string {
  const text = output.replace(VERDICT_LINE, '').trim();
  const starts = [...text.matchAll(ENTRY)].filter(
    ({ index }) => /(?:^|\n)\s*$/.test(text.slice(Math.max(0, index - 20), index + 1)) || index === 0,
  );
  const entries = starts.map((start, index) => ({
    place: start[1] ?? '',
    text: text.slice(start.index + start[0].length, starts[index + 1]?.index).trim(),
  }));
  const said = entries.filter((entry) => !LOG_LINE.test(entry.text));
  const chosen =
    said.find((entry) => entry.text.startsWith('Error Trace:')) ??
    said.find((entry) => location?.endsWith(entry.place)) ??
    said.findLast((entry) => COMPLAINT.test(entry.text)) ??
    said.at(-1);
  return chosen?.text ?? entries.at(-1)?.text ?? text;
}

export function readTestify(text: string): Testify | null {
  const trace = text.indexOf('Error Trace:');
  const start = /\sError: +\s*|\sError:\t/.exec(text.slice(trace));
  if (trace === -1 || !start) return null;
  const fields = text.slice(trace + start.index + start[0].length);
  const end = fields.search(/\s(?:Test|Messages):\s/);
  return {
    error: (end === -1 ? fields : fields.slice(0, end)).trim(),
    messages: /\sMessages:\s+([^\n]*)/.exec(fields)?.[1] ?? '',
  };
}
