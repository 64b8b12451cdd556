"""What the synthetic scribe writes: an invented letter from a harbour clerk."""

import textwrap

LETTER = """
Sir I have your letter of the tenth and send this answer by the first ship that leaves the harbour
The wind has kept the fleet at anchor for nine days and the masters grow tired of waiting
We have taken in the salt and the wine but the wool is still on the road from the hills
The carter says that the river is over the bridge and that he will not risk his mules
I have paid him half of what we owe and shall pay the rest when the bales are weighed
Your brother came to the house on market day and asked to see the books for last year
I gave him the keys of the chest and he sat with the papers until the candle was gone
He found nothing amiss except six jars of oil which the boy had written down twice
The price of grain has risen again and the bakers have sent a petition to the judge
If you wish to sell what we hold in the old mill there will be no better time than this
The roof of the store must be mended before the winter for the rain comes in at the north end
I have spoken with a mason who asks a dozen crowns and his dinner for the whole work
There is no news of the ship from the islands though a fisherman saw a sail beyond the cape
The widow of the pilot comes every morning to the quay and I have not the heart to send her home
I shall write again when the wool is on board and the captain has signed for the cargo
Until then I remain your faithful servant and keeper of the accounts in this port
"""

WORDS = tuple(LETTER.split())
_LINES = textwrap.wrap(" ".join(WORDS), 40)
PAGES = {
    name: _LINES[10 * number : 10 * number + 10]
    for number, name in enumerate(("1r", "1v", "2r", "2v"))
}
