/** What is wrong with what was entered in a field. */
export class Mistake extends Error {}
