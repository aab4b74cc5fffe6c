import { InvalidArgumentError, Option } from 'commander';
import { readTime } from '../config/time-text.js';
import type { Instant } from '../model/time.js';

export function parseTime(text: string): Instant {
  const time = readTime(text, Date.now());
  if (time === null) throw new InvalidArgumentError('Give a time like 2026-05-22, 2026-05-22T10:00:00Z, 36h or 14d.');
  return time;
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

function parseServer(text: string): string {
  const url = URL.parse(text.trim());
  if (!url || !/^https?:$/.test(url.protocol))
    throw new InvalidArgumentError('Give a URL like https://flakes.example.org.');
  if (url.password) throw new InvalidArgumentError('Put the token in FLAKEHOUND_READ_TOKEN, not in the URL.');
  return url.origin + url.pathname.replace(/(?:\/v1)?\/*$/, '');
}

export const serverOption = (): Option =>
  new Option('--server <url>', 'ask a running Flakehound; needs no configuration').argParser(parseServer);
