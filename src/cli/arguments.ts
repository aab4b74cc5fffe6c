import { InvalidArgumentError } from 'commander';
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
