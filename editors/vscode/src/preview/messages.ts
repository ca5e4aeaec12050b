// What the preview's panel and its page tell each other.

export interface Choice {
  id: string;
  title: string;
}

/** A diagram, and those that could be shown instead. */
export interface Drawing {
  choices: Choice[];
  shown: number;
  svg: string;
}

export type ToPage = { kind: "drawing"; drawing: Drawing } | { kind: "outdated"; reason: string };

export type FromPage =
  | { kind: "ready" }
  | { kind: "choose"; id: string }
  | { kind: "follow"; follows: boolean }
  | { kind: "reveal"; link: number };
