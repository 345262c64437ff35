// The extension's sequences, which `push` would otherwise try to drop.
import { pgSequence } from "drizzle-orm/pg-core";

const options = {
  increment: "9223372036854775807",
  minValue: 0,
  maxValue: "9223372036854775806",
  startWith: 0,
};

export const mark = pgSequence("sequencer_mark", options);
export const claim = pgSequence("sequencer_claim", options);
export const leases = pgSequence("sequencer_leases", options);
export const half = pgSequence("sequencer_half", options);
