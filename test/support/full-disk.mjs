// Loaded before a process: every write to the write-ahead log fails as on a full disk while $FULL_DISK exists.
import fs from 'node:fs';

const { openSync, writeSync } = fs;
const paths = new Map();

fs.openSync = (path, ...rest) => {
  const descriptor = openSync(path, ...rest);
  paths.set(descriptor, String(path));
  return descriptor;
};

fs.writeSync = (descriptor, ...rest) => {
  if (paths.get(descriptor)?.includes('pg_wal') && fs.existsSync(process.env.FULL_DISK)) {
    throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC' });
  }
  return writeSync(descriptor, ...rest);
};
