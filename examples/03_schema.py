"""An attachment in, and a typed value out."""

from pydantic import BaseModel

import exarch


class Receipt(BaseModel):
    shop: str
    total: float


scan = b"Corner Bakery\nBread 3.50\nCake 4.00\nTotal 7.50"  # or Path("receipt.pdf"), or an image
receipt = exarch.ask("Read this receipt.", scan, schema=Receipt).value
print(f"{receipt.total:.2f} at {receipt.shop}")
