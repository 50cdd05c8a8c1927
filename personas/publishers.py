"""Publishers, who go last and read what happened to their content."""

from harness.pricing import Repricing
from personas.publishing import publisher

publisher("software-publisher", "stackfield")
publisher("security-publisher", "cipherwatch")
publisher("finance-publisher", "ledgerline", Repricing(low=0.05, high=0.3))
publisher("health-publisher", "clinic-brief")
publisher("energy-publisher", "gridwire")
publisher("law-publisher", "docket-review")
publisher("travel-publisher", "wayfare", Repricing(low=0.6, high=0.9))
