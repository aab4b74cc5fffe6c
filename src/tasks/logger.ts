import type { Logger } from '../model/log.js';

const LEVELS = ['debug', 'info', 'warn', 'error'] as const;
type Level = (typeof LEVELS)[number];

export type LogEntry = { level: Level; event: string; fields: Record<string, unknown> };

/** Passes on entries at `lowest` or above; an unknown level means `info`. */
export function createLogger(lowest: string | undefined, write: (entry: LogEntry) => void): Logger {
  const threshold = LEVELS.indexOf(LEVELS.find((level) => level === lowest) ?? 'info');
  const at =
    (level: Level) =>
    (event: string, fields: Record<string, unknown> = {}): void => {
      if (LEVELS.indexOf(level) >= threshold) write({ level, event, fields });
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}

export function asJsonLine({ level, event, fields }: LogEntry): string {
  return JSON.stringify({ time: new Date().toISOString(), level, event, ...fields });
}

/** For a person at a terminal. Values are quoted as JSON, which keeps control characters from logs inert. */
export function asSentence({ level, event, fields }: LogEntry): string {
  const details = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return [`${level === 'warn' ? 'warning' : level}: ${event}`, ...details].join(' ');
}
