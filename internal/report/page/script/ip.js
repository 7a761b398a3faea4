// IP addresses, as numbers. Those of IPv4 take their place within IPv6.

const IPV4 = /^\d{1,3}(\.\d{1,3}){3}$/;

/**
 * @param {string} text
 * @returns {bigint | null}
 */
function parseIP(text) {
  const v6 = IPV4.test(text) ? `::ffff:${text}` : text;
  const url = `http://[${v6}]`;
  if (!/^[\da-f:.]+$/i.test(v6) || !URL.canParse(url)) return null;
  const halves = new URL(url).hostname.slice(1, -1).split("::");
  const [head, tail = []] = halves.map((half) => half.split(":").filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, "0")).join("")}`);
}

/** @type {Map<string, bigint | null>} Many changes share an address. */
const parsedIPs = new Map();

/**
 * Returns a test for being in a range or equal to an address, or null if text is neither.
 * @param {string} text
 * @returns {((address: string) => boolean) | null}
 */
function ipTest(text) {
  const [, base = "", prefix] = text.match(/^([^/]+)(?:\/(\d+))?$/) ?? [];
  const network = parseIP(base);
  const width = IPV4.test(base) ? 32 : 128;
  const hostBits = width - Number(prefix ?? width);
  if (network === null || hostBits < 0) return null;
  return (address) => {
    if (!parsedIPs.has(address)) parsedIPs.set(address, parseIP(address));
    const ip = parsedIPs.get(address) ?? null;
    return ip !== null && (ip ^ network) >> BigInt(hostBits) === 0n;
  };
}
