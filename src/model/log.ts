type Fields = Record<string, unknown>;

/** `event` is a short, constant phrase; whatever varies goes in `fields`. */
export type Logger = Record<'debug' | 'info' | 'warn' | 'error', (event: string, fields?: Fields) => void>;
