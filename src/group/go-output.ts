const ENTRY = /^[ \t]*([\w.-]+\.go:\d+):(?: |$)/gm;
/** klog, zap, logr and the standard logger, written through `t.Log` or straight to the output. */
const LOG_LINE =
  /^\s*(?:[IWEF]\d{4} \d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:|\{"(?:level|ts|time)"|"?(?:level|ts|time)"?=|(?:INFO|DEBUG|WARN)\b)/;
const COMPLAINT = /\b(?:fail\w*|error|unexpected\w*|expected|want\w*|timed out|timeout|mismatch)\b/i;
const VERDICT_LINE = /^[ \t]*(?:=== (?:RUN|PAUSE|CONT|NAME)|--- (?:FAIL|PASS|SKIP):).*$/gm;
const TESTIFY_START =
  /^Error:\s+(?=Not equal|Should |Received unexpected|Expected |An error is|Condition |Max difference|Target error|Error message not|elements differ|[^\n]*" (?:is not|does not|should) )/;

export type Testify = { error: string; messages: string };

/**
 * The entry of a Go test's output that failed it, without its `file.go:12:`. `t.Log` and `t.Error` look alike,
 * so this goes by the failure's location, then by wording. Text that has no entries is returned whole.
 */
export function failingEntry(output: string, location: string | null): string {
  const text = output.replace(VERDICT_LINE, '').trim();
  const starts = [...text.matchAll(ENTRY)];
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

/** Reads testify's labelled fields, with or without the trace before them. */
export function readTestify(text: string): Testify | null {
  if (!text.includes('Error:')) return null;
  const start = /Error Trace:[\s\S]*?\sError:\s+/.exec(text) ?? TESTIFY_START.exec(text);
  if (!start) return null;
  const fields = text.slice(start.index + start[0].length);
  const end = fields.search(/\s(?:Test|Messages):\s|\nError: /);
  return {
    error: (end === -1 ? fields : fields.slice(0, end)).trim(),
    messages: /\sMessages:\s+([^\n]*)/.exec(fields)?.[1] ?? '',
  };
}
