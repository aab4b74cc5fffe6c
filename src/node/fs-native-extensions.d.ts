// Held at 1.5.0, which has no types: the binary of 1.6.0 crashes Node 20.
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on the open file, or returns false if another process holds one. */
  export function tryLock(fd: number): boolean;
}
