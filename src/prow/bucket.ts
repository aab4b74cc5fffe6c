export type BucketObject = { name: string; size: number };

/** `prefixes` end in a slash, and appear only when a `delimiter` was given. */
export type ListPage = { objects: BucketObject[]; prefixes: string[] };

export type ListOptions = {
  prefix: string;
  delimiter?: '/';
  /** Inclusive; compared with whole names, as text. */
  startOffset?: string;
};

/** The one bucket that the configuration names: GCS, or a local copy. */
export type Bucket = {
  list(options: ListOptions): AsyncIterable<ListPage>;
  /** Null if there is no such object. A download that is cut or stalls throws. */
  open(name: string): Promise<AsyncIterable<Uint8Array> | null>;
};
