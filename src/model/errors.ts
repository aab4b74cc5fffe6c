/** A fault in what a person gave us. Its message is complete, so it is shown without a stack trace. */
export class InputError extends Error {
  override name = 'InputError';
}

export type Fault = { parameter: string; detail: string };

/** The fault lies in a parameter of a question, and perhaps in `others` too. */
export class ParameterError extends InputError {
  override name = 'ParameterError';
  readonly parameter: string;
  readonly faults: Fault[];

  constructor(parameter: string, detail: string, others: Fault[] = []) {
    const faults = [{ parameter, detail }, ...others];
    super(faults.map((fault) => `${fault.parameter}: ${fault.detail}`).join('; '));
    this.faults = faults;
    this.parameter = parameter;
  }
}

/** What a person asked about is not known. An empty answer would read as "all is well". */
export class NotFoundError extends ParameterError {
  override name = 'NotFoundError';
}

/** What the answer would go by has not been read yet. */
export class NotReadError extends NotFoundError {
  override name = 'NotReadError';
  readonly missing: string;

  constructor(missing: string) {
    super('repo', missing);
    this.missing = missing;
  }
}

/** The message of the innermost cause: Drizzle and fetch wrap the one that explains anything. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof InputError) return error.message;
  if (error instanceof AggregateError && error.errors.length > 0) return describeError(error.errors[0]);
  return error.cause instanceof Error ? describeError(error.cause) : error.message;
}
