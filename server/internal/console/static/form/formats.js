// The formats that a form checks. The verdicts are those of core/internal/schema/format.go, and a test compares them.

const atom = "[\\w!#$%&'*+/=?^`{|}~-]+";
const label = String.raw`[a-z\d]([a-z\d-]{0,61}[a-z\d])?`;
const day = String.raw`\d{4}-\d\d-\d\d`;
const minutes = String.raw`([01]\d|2[0-3]):[0-5]\d`;

/**
 * @param {string} source
 * @returns {(text: string) => boolean} a test of a whole text, in upper or lower case
 */
function matches(source) {
  const pattern = new RegExp(`^(?:${source})$`, "iu");
  return (text) => pattern.test(text);
}

/**
 * @param {string} source the pattern of a text that starts with a date
 * @returns {(text: string) => boolean} a test that also asks if the calendar has that day
 */
function isTime(source) {
  const isSpelt = matches(source);
  return (text) => {
    const date = text.slice(0, 10);
    return isSpelt(text) && new Date(date).toJSON()?.slice(0, 10) === date;
  };
}

const formats = new Map([
  ["date", { fits: isTime(day), example: "a date such as 2027-01-31" }],
  [
    "date-time",
    {
      fits: isTime(String.raw`${day}T${minutes}:[0-5]\d(\.\d+)?(Z|[+-]${minutes})`),
      example: "a time such as 2027-01-31T09:00:00Z",
    },
  ],
  [
    "email",
    {
      fits: matches(String.raw`${atom}(\.${atom})*@${label}(\.${label})*`),
      example: "an email address such as ann@example.com",
    },
  ],
  [
    "uri",
    {
      fits: matches(String.raw`[a-z][a-z\d+.-]*:([\w.~:/?#\[\]@!$&'()*+,;=-]|%[\da-f]{2})*`),
      example: "an address such as https://example.com/a",
    },
  ],
]);

/**
 * Says how a text breaks a format.
 * @param {string | undefined} name
 * @param {string} text
 * @returns {string | undefined} nothing if it fits, or if the format is not one that forms check
 */
export function formatMistake(name, text) {
  const format = formats.get(name ?? "");
  return format && !format.fits(text) ? `Must be ${format.example}.` : undefined;
}
