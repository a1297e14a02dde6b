/** One small class in each language that can be edited. */
export const CARTS = {
  "py/cart.py": `import functools

LIMIT = 3
LOW, HIGH = 1, 2


class Cart:
    """A basket."""

    rate = 2

    # Cached, since it is slow.
    @functools.cache
    def total(self):
        """Adds up."""
        amount = 1

        return amount

    @property
    def size(self):
        return 0

    @size.setter
    def size(self, value):
        pass

    @classmethod
    def empty(cls):
        return cls()


class Gift(Cart):
    def total(self):
        return Cart.empty().total()


class Blank:
    pass
`,
  "ts/cart.ts": `export const limit = 3; // at most

/** A basket. */
export class Basket {
  items: number[] = [];

  /**
   * Adds up.
   */
  @logged()
  sum(): number {
    return 1;
  }

  static none(): Basket {
    return new Basket();
  }
}

export function pick(a: string): string;
export function pick(a: number): number;
export function pick(a: any) {
  return a;
}

export const twice = (n: number) => n * 2;

export enum Size {
  Small,
  Large,
}
`,
  "go/go.mod": "module shop\n",
  "go/cart.go": `package shop

// Trolley is a basket.
type Trolley struct {
\tcount int
}

// Price adds up.
func (t *Trolley) Price() int {
\treturn t.count
}

const (
\tFirst = 1
\tSecond = 2
)

func Use(t Trolley) int { return t.Price() }
`,
  "rs/Cargo.toml": '[package]\nname = "shop"\n',
  "rs/src/lib.rs": `//! A shop.
/// A basket.
#[derive(Debug)]
pub struct Hamper {
    pub weight: u32,
}

impl Hamper {
    /// Adds up.
    #[inline]
    pub fn cost(&self) -> u32 {
        self.weight
    }
}

pub struct Bare;
`,
  "java/Bag.java": `public class Bag {
    /** Adds up. */
    @Deprecated
    public int worth() {
        return 1;
    }

    int worth(int extra) {
        return worth() + extra;
    }
}
`,
};
