/** A small project in which the text `total` names two different things. */
export const SHOP = {
  "src/cart/cart.ts": `export class Cart {
  private prices: number[] = [];

  /** Adds up the price of everything in the basket. */
  total(): number {
    return this.prices.reduce((sum, price) => sum + price, 0);
  }
}
`,
  "src/checkout/checkout.ts": `import { Cart } from "../cart/cart";

export function checkout(cart: Cart): string {
  return \`Pay \${cart.total()}\`;
}

export function isFree(cart: Cart): boolean {
  return cart.total() === 0;
}
`,
  "src/report/report.ts": `export class Report {
  total(): number {
    return 0;
  }
}

export const nothing = new Report().total();
`,
  "tools/tax.py": `def tax(amount):
    return amount * 0.2


def gross(amount):
    return amount + tax(amount)
`,
};

/** Where `Cart.total` is used. */
export const USES_OF_TOTAL = ["src/checkout/checkout.ts:4", "src/checkout/checkout.ts:8"];
