const LOOPBACK_NAME = /^(?:(?:[\w-]+\.)*localhost|127(?:\.\d{1,3}){3}|\[::1\]|0\.0\.0\.0|\[::\])$/;
const LOOPBACK_ADDRESS = /^(?:(?:::ffff:)?127\.[\d.]+|::1)$/;
const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-real-ip'];

/**
 * Whether a request is from a program on this machine or from one of our own pages in its browser. Another site can
 * reach us through that browser: by a script, which the browser says, or under a name of its own that resolves to us.
 * `peer` is the address that connected, where the runtime has one.
 */
export function isFromOwner({ url, headers }: Request, peer: string | undefined): boolean {
  const { hostname, origin } = new URL(url);
  const site = headers.get('sec-fetch-site') ?? 'none';
  const followsLink = headers.get('sec-fetch-dest') === 'document';
  return (
    (peer === undefined || LOOPBACK_ADDRESS.test(peer)) &&
    LOOPBACK_NAME.test(hostname) &&
    !PROXY_HEADERS.some((name) => headers.has(name)) &&
    (headers.get('origin') ?? origin) === origin &&
    (site === 'none' || site === 'same-origin' || followsLink)
  );
}
