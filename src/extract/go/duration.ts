const DURATION = /^(?:(\d{1,6})h)?(?:(\d{1,6})m(?!s))?(?:(\d{1,9}(?:\.\d{1,9})?)(ms|s| seconds))?$/;

/** A Go duration such as `1m32s`, `0.15s` or `300ms`. */
export function secondsOf(text: string): number | null {
  const [matched, hours = 0, minutes = 0, rest = 0, unit] = DURATION.exec(text) ?? [];
  if (!matched) return null;
  return Number(hours) * 3600 + Number(minutes) * 60 + Number(rest) / (unit === 'ms' ? 1000 : 1);
}
