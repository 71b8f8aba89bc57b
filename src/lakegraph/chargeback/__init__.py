"""Who owes what: a period's bill in its smallest pieces, and the team that the policy gives each."""
