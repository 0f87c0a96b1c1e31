/** 543 points of x, y and z: the face, the left hand, the pose and the right hand. A missing point is NaN. */
export type Frame = Float32Array;

type Landmarks = { x: number; y: number; z: number }[][];

/** What this module reads of MediaPipe's HolisticLandmarkerResult. */
export interface HolisticResult {
  faceLandmarks: Landmarks;
  leftHandLandmarks: Landmarks;
  poseLandmarks: Landmarks;
  rightHandLandmarks: Landmarks;
}

export type FrameSource = Frame | number[] | HolisticResult;

export type Doubt = "no hands" | "too few frames" | "not a known sign" | "low probability" | "no characters";

export interface Prediction {
  /** The likeliest sign, or the text of a spelled word or a sentence. */
  answer: string;
  /** From 0 to 1. */
  confidence: number;
  /** Why not to trust the answer. */
  doubt: Doubt | null;
}

/** A prediction with its times, in seconds. */
export interface Utterance extends Prediction {
  start: number;
  end: number;
}

export class Recognizer {
  private constructor();
  /**
   * @param address The model.json that `slr-tf web` wrote.
   * @param options.wasm The address of the wasm folder of LiteRT.js.
   */
  static load(address: string | URL, options?: { wasm?: string }): Promise<Recognizer>;
  readonly labels: readonly string[];
  /** Whether the model has an embedding, which `embed` and `teach` need. */
  readonly canLearn: boolean;
  /** Recognise a clip: a sign of up to 256 frames, or a sequence of up to 5,000. */
  predict(clip: FrameSource[]): Promise<Prediction>;
  /** A unit vector. The more alike two clips' signs are, the larger the product of their vectors. */
  embed(clip: FrameSource[]): Promise<number[]>;
}

export interface StreamOptions {
  /** The signer rests once the hands have been lowered or out of view for this many seconds. */
  pause?: number;
  /** Or once they have been still for this many seconds. */
  hold?: number;
  /** Also return the utterances that the model doubts. */
  doubtful?: boolean;
}

/** Cuts the frames of one camera or video into utterances. */
export class Stream {
  constructor(recognizer: Recognizer, options?: StreamOptions);
  /** Take one frame and its time in seconds. Gives the utterances that it settles: usually none. */
  feed(frame: FrameSource, time: number): Promise<Utterance[]>;
  /** End the signing that is under way, as at the end of a video. */
  flush(): Promise<Utterance[]>;
}

/** MediaPipe's HolisticLandmarker, in a worker. */
export class Tracker {
  private constructor();
  /**
   * @param options.vision The address of the package @mediapipe/tasks-vision.
   * @param options.model The address of holistic_landmarker.task.
   * @param options.delegate Where the tracker runs. The default is the GPU, if there is one and it works.
   */
  static load(options?: { vision?: string; model?: string; delegate?: "CPU" | "GPU" }): Promise<Tracker>;
  /**
   * Play a video element and track it, until it ends or `signal` aborts.
   * A camera's frames are dropped while the tracker is busy. A file waits for the tracker.
   */
  follow(video: HTMLVideoElement, options?: { signal?: AbortSignal }): AsyncGenerator<{ frame: Frame; time: number }>;
  close(): void;
}

/** A new recogniser with the signs of `base` and those of the examples. `base` is not changed. */
export function teach(base: Recognizer, examples: { label: string; frames: FrameSource[] }[]): Promise<Recognizer>;

/** Says of each frame in turn whether the signer has a hand raised, and whether it has moved. */
export class Activity {
  feed(frame: Frame): { isRaised: boolean; hasMoved: boolean };
}

/** A new frame from a result or from 1,629 numbers. A point of three zeros is missing. */
export function toFrame(source: FrameSource): Frame;
