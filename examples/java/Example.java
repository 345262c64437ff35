import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;

/** Using sequencer from JDBC. Usage: java -cp postgresql.jar Example.java JDBC_URL */
public final class Example {
    private Example() {}

    public static void main(String[] arguments) throws SQLException {
        try (Connection connection = DriverManager.getConnection(arguments[0]);
                Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE orders ("
                    + "id bigint PRIMARY KEY DEFAULT snowflake_generate(), "
                    + "ref ulid NOT NULL UNIQUE DEFAULT ulid_generate(), "
                    + "item text NOT NULL)");

            ResultSet row = first(connection, "INSERT INTO orders (item) VALUES (?) RETURNING id, ref", "tea");
            if (row.getMetaData().isAutoIncrement(1)) {
                throw new SQLException("the driver takes the key for a serial");
            }
            long id = row.getLong("id");
            String ref = row.getString("ref");
            System.out.println("id: " + id);
            System.out.println("ulid: " + ref);

            // The driver sends a String as varchar, which becomes a layout without a cast.
            row = first(connection, "SELECT snowflake_node(?, ?)", id, "default");
            System.out.println("node: " + row.getInt(1));

            // To be compared with a ulid, a String needs the cast.
            row = first(connection, "SELECT ref::uuid FROM orders WHERE ref = ?::ulid", ref);
            UUID uuid = row.getObject(1, UUID.class);

            // A UUID needs none.
            row = first(connection, "SELECT item FROM orders WHERE ref = ?", uuid);
            System.out.println("item: " + row.getString(1));
            System.out.println("uuid: " + uuid);
        }
    }

    /** Runs a query and moves to its first row. The statement is closed with the connection. */
    private static ResultSet first(Connection connection, String sql, Object... parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        for (int index = 0; index < parameters.length; index++) {
            statement.setObject(index + 1, parameters[index]);
        }
        ResultSet rows = statement.executeQuery();
        if (!rows.next()) {
            throw new SQLException("no row from " + sql);
        }
        return rows;
    }
}
