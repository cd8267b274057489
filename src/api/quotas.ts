// The counts behind every 429.
import { limits } from "../config/limits.ts";
import { HttpFailure } from "./route.ts";

const tooMany = (message: string, seconds: number) => new HttpFailure(429, message, { "Retry-After": String(seconds) });

export class Places {
  count = 0;
  private readonly byHolder = new Map<string, number>();

  constructor(private readonly what: string) {}

  take(holder: string, holderMax: number, totalMax = Number.POSITIVE_INFINITY): Disposable {
    const held = this.byHolder.get(holder) ?? 0;
    if (held >= holderMax) throw tooMany(`You have ${holderMax} ${this.what}, which is the limit.`, 1);
    if (this.count >= totalMax) throw tooMany(`The API has ${totalMax} ${this.what}, which is the limit.`, 1);
    this.byHolder.set(holder, held + 1);
    this.count++;
    const place = new DisposableStack();
    place.defer(() => {
      const left = (this.byHolder.get(holder) ?? 1) - 1;
      if (left > 0) this.byHolder.set(holder, left);
      else this.byHolder.delete(holder);
      this.count--;
    });
    return place;
  }
}

/** By address, so that nobody can lock a user out from elsewhere. */
export class FailedLogins {
  private readonly failures = new Map<string, number>();

  check(address: string): void {
    const seconds = limits.apiFailedLoginMs / 1000;
    if ((this.failures.get(address) ?? 0) >= limits.apiFailedLoginsMax)
      throw tooMany(`Too many logins from this address have failed. Try again in ${seconds} s.`, seconds);
  }

  add(address: string): void {
    const change = (by: number) => {
      const count = (this.failures.get(address) ?? 0) + by;
      if (count > 0) this.failures.set(address, count);
      else this.failures.delete(address);
    };
    change(1);
    setTimeout(() => change(-1), limits.apiFailedLoginMs);
  }
}
